"""The roles in the loop: proposing programs and predicting their scores."""
