"""Every way in which a review can change.

Each transition takes a review and what happened, and returns the changed review or raises a Refusal.
`ReviewRepository.update` applies one and stores the result.
"""
