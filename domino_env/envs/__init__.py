"""The environments, for PettingZoo and Gymnasium."""
