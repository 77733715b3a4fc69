"""Longshore's benchmark. Start it with `benches/run`."""
