package pace

import "context"

// room is the places at one host for those who keep to the same limit.
type room struct {
	host   string
	places int
}

// Enter blocks until fewer than limit requests of this process are in flight to the host.
// The caller calls leave when its own has ended.
func (p *Pacer) Enter(ctx context.Context, host string, limit int) (leave func(), err error) {
	entry, _ := p.rooms.LoadOrStore(room{host, limit}, make(chan struct{}, limit))
	places := entry.(chan struct{})
	select {
	case places <- struct{}{}:
		return func() { <-places }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
