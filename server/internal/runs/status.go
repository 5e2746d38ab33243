package runs

// Status is where a run stands.
type Status string

// The statuses.
const (
	Pending         Status = "Pending"
	Running         Status = "Running"
	WaitingForInput Status = "WaitingForInput"
	WaitingForPage  Status = "WaitingForPage"
	Sleeping        Status = "Sleeping"
	Succeeded       Status = "Succeeded"
	Failed          Status = "Failed"
	Cancelled       Status = "Cancelled"
	TimedOut        Status = "TimedOut"
)

const (
	parkedStatuses = `('WaitingForInput', 'WaitingForPage', 'Sleeping')`
	liveStatuses   = `('Pending', 'Running', 'WaitingForInput', 'WaitingForPage', 'Sleeping')`
)

// Ended reports whether the run is over. Only a retry moves it on from there.
func (s Status) Ended() bool {
	return s == Succeeded || s == Failed || s == Cancelled || s == TimedOut
}

// Parked reports whether the run waits, holding nothing.
func (s Status) Parked() bool { return s.urgency() > 0 }

// urgency picks the status of a run whose branches wait for different things.
func (s Status) urgency() int {
	switch s {
	case WaitingForInput:
		return 3
	case WaitingForPage:
		return 2
	case Sleeping:
		return 1
	}
	return 0
}

// endEvent is the type of the event that announces an ended status.
func (s Status) endEvent() string {
	switch s {
	case Succeeded:
		return RunSucceeded
	case Cancelled:
		return RunCancelled
	case TimedOut:
		return RunTimedOut
	}
	return RunFailed
}
