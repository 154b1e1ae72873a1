from handoff_review.relay import main

main()
