"""One rule per file. They use nothing that a third-party rule may not."""
