"""A throwaway service, fed with generated news."""
