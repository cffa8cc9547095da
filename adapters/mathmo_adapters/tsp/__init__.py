"""The travelling salesman problem."""

from mathmo import INSTANCE_OPTIONS
from mathmo_adapters.registration import Bundled, adapter

SUMMARY = "Shortest round trip: generated maps, or your TSPLIB file, places or distances"
plugin = Bundled("tsp", adapter("tsp", SUMMARY, "tsp.problem", INSTANCE_OPTIONS, in_paper=True))
