"""Any tree, as one person may see it, as folders, a ZIP file, JSON, XML or CSV."""
