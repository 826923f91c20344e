"""How often masklint is right on drawn and real data. Run: python -m benchmarks.scorecard"""
