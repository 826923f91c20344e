"""Results as text for people and as formats for machines."""
