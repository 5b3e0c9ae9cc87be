# Seconds, not quality: for tests. It downloads nothing.
{}
