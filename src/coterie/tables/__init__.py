"""From files to matrices and back: read, prepare, fit, describe, write.

Nothing is imported here, so that reading a file does not load the estimators.
"""
