"""The admins' pages for collections, access, people, groups and the log."""
