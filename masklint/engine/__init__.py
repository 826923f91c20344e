"""The run: measuring files on workers, caching records and applying rules."""
