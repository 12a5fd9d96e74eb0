package compose

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
)

const (
	loopback = "127.0.0.1"
	// Spare ports lie below the range that systems give to outgoing connections.
	firstSpare, spares = 20000, 12000
)

// leases keeps other lanes and runs off ports that Docker has yet to bind. A TCP
// port is leased by holding the UDP port of the same number, and the reverse:
// that holds across users and homes, and ends with the process.
type leases []io.Closer

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

func bind(udp bool, port int) (io.Closer, error) {
	if udp {
		return net.ListenPacket("udp4", address(port))
	}
	return net.Listen("tcp4", address(port))
}

// take leases the wanted port if it is free, and else a spare one. 0 wants none in particular.
func (l *leases) take(udp bool, wanted int) (int, error) {
	for port, tries := wanted, 0; tries < 200; port, tries = firstSpare+rand.IntN(spares), tries+1 {
		if port == 0 {
			continue
		}
		lease, err := bind(!udp, port)
		if err != nil {
			continue
		}
		if probe, err := bind(udp, port); err == nil {
			*l = append(*l, lease)
			return port, probe.Close()
		}
		_ = lease.Close()
	}
	return 0, errors.New("found no free port on " + loopback)
}

func (l *leases) release() {
	for _, lease := range *l {
		_ = lease.Close()
	}
}

// publish moves every published port. It returns the database's, and a variable for each of the others.
func (l *leases) publish(p *project, c Config, index int) (db int, env []string, err error) {
	if db, err = l.take(false, c.DBPortBase+index); err != nil {
		return 0, nil, err
	}
	for _, name := range p.serviceNames() {
		service := p.Services[name]
		var moved []port
		if name == c.DBService {
			moved = append(moved, port{HostIP: loopback, Published: strconv.Itoa(db), Target: c.DBContainerPort, Protocol: "tcp"})
		}
		for _, published := range service.Ports {
			if slices.ContainsFunc(moved, func(m port) bool { return m.Target == published.Target && m.Protocol == published.Protocol }) {
				continue
			}
			udp := published.Protocol == "udp"
			number, err := l.take(udp, 0)
			if err != nil {
				return 0, nil, err
			}
			published.HostIP, published.Published = loopback, strconv.Itoa(number)
			variable := fmt.Sprintf("PANGLOSS_PORT_%s_%d", strings.ToUpper(strings.Join(words(name), "_")), published.Target)
			if udp {
				variable += "_UDP"
			}
			moved, env = append(moved, published), append(env, variable+"="+published.Published)
		}
		service.Ports = moved
	}
	return db, env, nil
}
