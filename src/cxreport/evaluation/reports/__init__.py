"""What a run leaves under reports/: the evaluation page, the gallery, and files for programs to read."""
