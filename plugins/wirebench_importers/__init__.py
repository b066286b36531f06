"""Brings in what other tools saved: curl, HAR, `.http`, Postman, Bruno and SoapUI."""
