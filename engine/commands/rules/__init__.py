"""`rules`: the commands for writing rules. Each gives text to print."""
