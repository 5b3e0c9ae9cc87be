"""A draft or a refusal in the forms that hospital systems take."""
