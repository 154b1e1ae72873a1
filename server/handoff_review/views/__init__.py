"""What front ends show, written once for all of them."""
