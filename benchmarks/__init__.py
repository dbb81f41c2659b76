"""Speed and memory, measured beside other libraries. docs/performance.md gives the method."""
