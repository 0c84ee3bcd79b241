"""The OpenAPI document, made from the routes' own records, and the page that shows it."""
