"""Job-shop scheduling."""

from mathmo import INSTANCE_OPTIONS
from mathmo_adapters.registration import Bundled, adapter

SUMMARY = "Job-shop scheduling: Lawrence's instances, or your own file of operations"
plugin = Bundled("jss", adapter("jss", SUMMARY, "jss.problem", INSTANCE_OPTIONS, in_paper=True))
