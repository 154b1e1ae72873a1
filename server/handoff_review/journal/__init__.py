"""What earlier sessions in a workspace did."""
