"""The parts of a running bot. `runtime` wires them together, and none of them holds it."""
