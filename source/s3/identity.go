package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/rddbatch/rddbatch/internal/retry"
)

// An identity is who requests are signed as. The first source that is
// configured decides it. If that one fails, no other is tried: a job must not
// run as somebody else.
type identity struct {
	origin      string // where the credentials come from, for messages
	credentials *credentials.Credentials
}

var errNoCredentials = errors.New("no S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
	"AWS_PROFILE or fs.s3a.access.key, or AWS_NO_SIGN_REQUEST=true for a public bucket")

func findIdentity(s settings) (*identity, error) {
	providers := s.s3a.get("aws.credentials.provider")
	if isSet("AWS_NO_SIGN_REQUEST") || strings.HasSuffix(providers, ".AnonymousAWSCredentialsProvider") && !strings.Contains(providers, ",") {
		return &identity{"nowhere (requests are unsigned)", credentials.NewStatic("", "", "", credentials.SignatureAnonymous)}, nil
	}
	base, err := s.baseIdentity()
	if err != nil || !strings.Contains(providers, ".AssumedRoleCredentialProvider") {
		return base, err
	}
	return s.assumeRole(base, credentials.STSAssumeRoleOptions{
		RoleARN:         s.s3a.get("assumed.role.arn"),
		RoleSessionName: s.s3a.get("assumed.role.session.name"),
		ExternalID:      s.s3a.get("assumed.role.external.id"),
		Policy:          s.s3a.get("assumed.role.policy"),
	}), nil
}

func (s settings) baseIdentity() (*identity, error) {
	if key, secret := s.s3a.get("access.key"), s.s3a.get("secret.key"); key+secret != "" {
		return fixedKeys("fs.s3a.access.key and fs.s3a.secret.key", key, secret, s.s3a.get("session.token"))
	}
	if os.Getenv("AWS_ACCESS_KEY_ID")+os.Getenv("AWS_SECRET_ACCESS_KEY") != "" {
		return environmentKeys()
	}
	if file := os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"); file != "" {
		return s.webIdentity(file, os.Getenv("AWS_ROLE_ARN")), nil
	}
	if found, err := s.profileIdentity(profileName(), nil); !errors.Is(err, errNoCredentials) {
		return found, err
	}
	if name := os.Getenv("AWS_PROFILE"); name != "" && s.profiles[name] == nil {
		return nil, fmt.Errorf("AWS_PROFILE names %q, which the AWS config and credentials files do not have", name)
	}
	// Another vendor's server would not know an instance role.
	host := s.endpoint.Hostname()
	return machineRole(strings.HasSuffix(host, ".amazonaws.com") || strings.HasSuffix(host, ".amazonaws.com.cn"))
}

// profileIdentity follows source_profile; seen are the profiles that led here.
func (s settings) profileIdentity(name string, seen []string) (*identity, error) {
	profile, origin := s.profiles[name], fmt.Sprintf("the AWS profile %q", name)
	key, secret := profile["aws_access_key_id"], profile["aws_secret_access_key"]
	switch {
	// As in the AWS tools, a source profile's own keys come before its role.
	case key+secret != "" && (profile["role_arn"] == "" || len(seen) > 0):
		return fixedKeys(origin, key, secret, profile["aws_session_token"])
	case slices.Contains(seen, name):
		return nil, fmt.Errorf("%s is its own source_profile", origin)
	case profile["web_identity_token_file"] != "":
		return s.webIdentity(profile["web_identity_token_file"], profile["role_arn"]), nil
	case profile["role_arn"] != "":
		base, err := s.roleSource(profile, append(seen, name))
		if err != nil {
			return nil, fmt.Errorf("%s: %v", origin, err) //nolint:errorlint // errNoCredentials would let another source stand in
		}
		seconds, _ := strconv.Atoi(profile["duration_seconds"]) // 0 is the role's default
		return s.assumeRole(base, credentials.STSAssumeRoleOptions{
			RoleARN:         profile["role_arn"],
			RoleSessionName: profile["role_session_name"],
			ExternalID:      profile["external_id"],
			DurationSeconds: seconds,
		}), nil
	case profile["credential_process"]+profile["sso_role_name"] != "":
		return renewing(origin, (&credentials.FileAWSCredentials{Profile: name}).RetrieveWithCredContext), nil
	}
	return nil, errNoCredentials
}

// roleSource returns the identity that assumes a profile's role.
func (s settings) roleSource(profile map[string]string, seen []string) (*identity, error) {
	switch from := profile["credential_source"]; {
	case profile["mfa_serial"] != "":
		return nil, errors.New("a job cannot ask for an MFA code; use `aws configure export-credentials --format env`")
	case profile["source_profile"] != "":
		return s.profileIdentity(profile["source_profile"], seen)
	case from == "Environment":
		return environmentKeys()
	case from == "Ec2InstanceMetadata" || from == "EcsContainer":
		return machineRole(from == "Ec2InstanceMetadata")
	}
	return nil, errors.New("role_arn needs source_profile, credential_source or web_identity_token_file")
}

func environmentKeys() (*identity, error) {
	return fixedKeys("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
		os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN"))
}

func fixedKeys(origin, key, secret, token string) (*identity, error) {
	if key, secret = strings.TrimSpace(key), strings.TrimSpace(secret); key == "" || secret == "" {
		return nil, fmt.Errorf("%s must give both an access key and a secret key", origin)
	}
	return &identity{origin, credentials.NewStaticV4(key, secret, strings.TrimSpace(token))}, nil
}

// machineRole returns the container's role, or else, if allowed, the instance's.
func machineRole(allowInstance bool) (*identity, error) {
	// These servers are on the local link: no proxy, and little patience.
	iam := &credentials.IAM{Client: &http.Client{Transport: &http.Transport{}, Timeout: 2 * time.Second}}
	if os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != "" {
		return renewing("the container's role", iam.RetrieveWithCredContext), nil
	}
	if !allowInstance || isSet("AWS_EC2_METADATA_DISABLED") {
		return nil, errNoCredentials
	}
	iam.Endpoint = strings.TrimSuffix(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/")
	return renewing("the instance's role", func(cc *credentials.CredContext) (credentials.Value, error) {
		value, err := iam.RetrieveWithCredContext(cc)
		if err != nil {
			err = fmt.Errorf("%v; %w", err, errNoCredentials) //nolint:errorlint // off EC2, silence is final
		}
		return value, err
	}), nil
}

func (s settings) webIdentity(tokenFile, role string) *identity {
	iam := &credentials.IAM{Endpoint: s.stsEndpoint()}
	iam.EKSIdentity.TokenFile, iam.EKSIdentity.RoleARN = tokenFile, role
	return renewing("the web identity in "+tokenFile, iam.RetrieveWithCredContext)
}

func (s settings) assumeRole(base *identity, role credentials.STSAssumeRoleOptions) *identity {
	role.RoleSessionName, role.Location = cmp.Or(role.RoleSessionName, "rddbatch"), s.region
	return renewing("the role "+role.RoleARN, func(cc *credentials.CredContext) (credentials.Value, error) {
		keys, err := base.credentials.GetWithContext(cc)
		if err != nil {
			return keys, err
		}
		role.AccessKey, role.SecretKey, role.SessionToken = keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken
		return (&credentials.STSAssumeRole{STSEndpoint: s.stsEndpoint(), Options: role}).RetrieveWithCredContext(cc)
	})
}

func (s settings) stsEndpoint() string {
	regional := "https://sts." + s.region + ".amazonaws.com"
	if strings.HasPrefix(s.region, "cn-") {
		regional += ".cn"
	}
	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_STS"), os.Getenv("AWS_ENDPOINT_URL"), s.profiles.current()["endpoint_url"], regional)
}

func isSet(variable string) bool {
	return slices.Contains([]string{"true", "yes", "1"}, strings.ToLower(os.Getenv(variable)))
}

type fetchFunc func(*credentials.CredContext) (credentials.Value, error)

// renewing returns an identity whose credentials are fetched on first use, and
// again before they expire.
func renewing(origin string, fetch fetchFunc) *identity {
	return &identity{origin, credentials.New(&renewer{origin: origin, fetch: fetch})}
}

// A renewer is a credentials.Provider. Its Credentials serialize the calls.
type renewer struct {
	origin  string
	fetch   fetchFunc
	fetched bool
	renewAt time.Time // zero if the credentials last
}

func (r *renewer) IsExpired() bool {
	return !r.fetched || !r.renewAt.IsZero() && time.Now().After(r.renewAt)
}

func (r *renewer) Retrieve() (credentials.Value, error) { return r.RetrieveWithCredContext(nil) }

func (r *renewer) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	value, err := r.fetch(cc)
	if err == nil && (value.AccessKeyID == "" || value.SecretAccessKey == "") {
		err = errors.New("the answer holds no keys") // the client would go on unsigned
	}
	if err != nil {
		_, unreachable := errors.AsType[*url.Error](err)
		err = fmt.Errorf("getting credentials from %s: %v", r.origin, err) //nolint:errorlint // a missing token file is no missing input
		if !r.fetched && !unreachable {
			err = retry.Permanent(err)
		}
		return credentials.Value{}, err
	}
	r.fetched, r.renewAt = true, time.Time{}
	if !value.Expiration.IsZero() {
		r.renewAt = time.Now().Add(time.Until(value.Expiration) / 5 * 4)
	}
	return value, nil
}
