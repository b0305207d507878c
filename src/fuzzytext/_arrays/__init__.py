"""Input validation, matrix types and linear algebra."""
