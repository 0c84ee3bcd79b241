"""The processes behind `analogizer serve`."""
