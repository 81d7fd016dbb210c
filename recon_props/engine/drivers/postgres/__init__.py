"""PostgreSQL under the scheduler. We stand on the wire, so all its drivers share one mechanism."""
