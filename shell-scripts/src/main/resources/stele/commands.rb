# Adds Stele's commands to the stock shell. It is loaded before the shell's own start-up script.
include Java

require 'hbase_constants'
require 'hbase_shell'
require 'stele/absent'

module Shell
  module Commands
    # What the commands below share.
    class PolicyCommand < Command
      private

      def policies
        raise "Run this on the server's machine, or set the policy with alter." if java.lang.Boolean.getBoolean('stele.remote')

        Java::IoSteleCommandInternalTables::ShellPolicies.new(@shell.hbase.configuration)
      end

      # A mistyped option must not turn a dry run into the real thing.
      def dry_run?(options)
        valid = options.is_a?(Hash) && options.all? do |key, value|
          key.to_s.casecmp?('DRY_RUN') && %w[true false].include?(value.to_s.downcase)
        end
        raise ArgumentError, "The only option is 'DRY_RUN' => true, unlike #{options.inspect}" unless valid

        options.values.any? { |value| value.to_s.casecmp?('true') }
      end
    end
  end
end

Shell.load_command_group(
  'policies',
  full_name: 'STELE POLICY COMMANDS',
  commands: %w[set_gc_policy set_row_deletion_policy policy_status]
)
