"""From subnets to one network."""
