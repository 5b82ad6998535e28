"""What we store and pass on: requests, inventories and reports. Their field names are a stored format."""
