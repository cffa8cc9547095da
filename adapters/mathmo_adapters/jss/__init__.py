"""Job-shop scheduling."""

from mathmo_adapters.registration import INSTANCE_FILES, Bundled

plugin = Bundled("jss", "Job-shop scheduling: Lawrence's instances, or your own file of operations", INSTANCE_FILES)
