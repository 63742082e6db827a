"""The inputs that can occur. Text and tables differ here, and nowhere else in a build."""
