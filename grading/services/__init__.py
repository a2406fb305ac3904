"""Every change to stored grades. Each service validates, writes and records its change in one transaction."""
