"""With this folder on `sys.path`, a process and its workers get Denselet under these names."""
