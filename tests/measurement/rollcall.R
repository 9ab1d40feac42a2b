# Writes rollcall.rda: simulated votes in a rollcall object of pscl, with codes of their own.
votes <- matrix(c(2, 2, 5, 5, 2, 5, 5, 8, 2, 2, 2, 5), 4)
court <- pscl::rollcall(votes, yea = 2, nay = 5, missing = 8, legis.names = c("A", "B", "C", "D"),
                        legis.data = data.frame(party = c("L", "L", "R", "R"), seat = 1:4))
save(court, file = "rollcall.rda")
