"""Agent-action-outcome graphs from health stories."""
