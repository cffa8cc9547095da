"""The travelling salesman problem."""

from mathmo_adapters.registration import INSTANCE_FILES, Bundled

plugin = Bundled("tsp", "Shortest round trip: generated maps, or your TSPLIB file, places or distances", INSTANCE_FILES)
