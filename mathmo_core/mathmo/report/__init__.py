"""Showing a run: charts, tables and one HTML page. All of it is drawn from the run's data, and executes nothing."""
