"""A throwaway service, with a generated news site that uses it."""
