"""The blend's signals. Each gives candidates, features or both; `base` says how to write one."""
