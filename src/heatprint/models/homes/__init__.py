"""What thermostat logs and bills say of a home, from arrays."""
