package hdfs

import (
	"context"
	"net"

	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
)

// TokenServices returns the names under which Hadoop may file a delegation token
// for this store. The first is the usual one.
func (s *Store) TokenServices(ctx context.Context) []string { return s.settings.tokenServices(ctx) }

func (s *settings) tokenServices(ctx context.Context) (services []string) {
	if s.failsOver {
		return []string{"ha-hdfs:" + s.authority}
	}
	address := s.namenode.Addresses[0]
	host, port, _ := net.SplitHostPort(address)
	ips, _ := net.DefaultResolver.LookupIP(ctx, "ip4", host) // connecting reports a bad name
	for _, ip := range ips {
		services = append(services, net.JoinHostPort(ip.String(), port))
	}
	return append(services, address)
}

// findToken has a secure cluster's client log in with a delegation token, if
// this process was given one, as a YARN container is.
func (s *settings) findToken(ctx context.Context) error {
	if s.namenode.Kerberos == nil {
		return nil
	}
	credentials, err := rpc.AmbientCredentials()
	if err != nil || len(credentials.Tokens) == 0 {
		return err
	}
	for _, service := range s.tokenServices(ctx) {
		for _, token := range credentials.Tokens {
			if token.Kind == "HDFS_DELEGATION_TOKEN" && token.Service == service {
				s.namenode.Token = &rpc.TokenLogin{Token: func() rpc.Token { return token }, Protection: s.namenode.Kerberos.Protection}
				return nil
			}
		}
	}
	return nil
}
