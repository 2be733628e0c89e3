"""Facts from tools that know more than syntax: language servers, and indexes that others made."""
