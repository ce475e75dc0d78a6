"""Forecasts of one meter's next hours or days. Arrays of readings have a row a day, and 24 columns or one."""
