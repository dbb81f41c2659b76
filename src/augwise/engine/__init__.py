"""Keys, steps, the planner that groups steps into passes, and the executors that run them."""
