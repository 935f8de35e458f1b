"""What can be said of a fit: metrics, review queues, the audit, workers and teams."""
