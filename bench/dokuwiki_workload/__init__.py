"""The DokuWiki site and its visitors."""
