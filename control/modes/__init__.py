"""The ways of driving. Each says where the person wishes the arm to go."""
