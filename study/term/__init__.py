"""All that is held on one person, across their visits: progress to show, an archive to carry, and forgetting."""
