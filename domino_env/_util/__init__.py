"""What any program needs: checks on values, files, and the console."""
